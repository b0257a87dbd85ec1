# A class loader's way into metaspace, and its names.
arch x86_64 aarch64

jdk                                          8-15  16+
trait metaspace.elastic                      0     1

jdk                                          8     9+
field ClassLoaderData::_metaspace         8  16    16
field ClassLoaderData::_metaspace_lock    8  24    24
field ClassLoaderData::_is_anonymous      1  34    -

# The size tells the variants apart; a build without JFR has no trace id at the end.
jdk                                             11-20  11-20  11+  21+
size  ClassLoaderData                           152    144    160  152
field ClassLoaderData::_class_loader_klass   8  120    120    128  128
field ClassLoaderData::_name                 8  128    128    136  136
field ClassLoaderData::_name_and_id          8  136    136    144  144
