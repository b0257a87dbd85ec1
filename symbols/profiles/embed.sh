#!/bin/sh
# Prints the given .profile files as the C array of profile_texts.h, without their comments and alignment.
set -eu

echo '#include "symbols/profiles/profile_texts.h"'
echo 'const struct profile_text builtin_profiles[] = {'
for file in "$@"; do
    echo "{\"${file##*/}\", \"\""
    sed -e 's/#.*//' -e 's/[[:space:]][[:space:]]*/ /g' -e 's/["\\]/\\&/g' -e 's/.*/"&\\n"/' "$file"
    echo '},'
done
echo '{0, 0}};'
