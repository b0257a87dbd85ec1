# JDK 8 does not export the list of a loader's classes. Each class on it must point back at its loader.
jdk                                 8
field ClassLoaderData::_klasses  8  40
field Klass::_next_link          8  136

# Whether JavaThread::_threadObj points to the slot that holds the java.lang.Thread, or is that slot.
jdk                            8-15  16+
trait thread.object-is-handle  0     1
