# JDK 8 does not export the list of a loader's classes. Each class on it must point back at its loader.
jdk                                 8
field ClassLoaderData::_klasses  8  40
field Klass::_next_link          8  136
