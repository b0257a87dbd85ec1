# What it takes to size objects and find their references.

jdk                                  8   9-20   21+
# A class's fields are a stream of packed numbers, not six shorts each.
trait fields.packed                  0   0      1
# A Reference is inactive once `next` is set, which its class's map of references leaves out.
trait references.inactive-by-next    1   0      0
