import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Has a thread in each state, and on command holds up a safepoint, fills the heap or crashes. */
public final class Troubled extends Workload {
    static final Object MONITOR = new Object();
    static final List<long[]> HOARD = new ArrayList<>();
    static volatile long sink;

    interface Task {
        void run() throws Exception;
    }

    static Thread start(String name, Task task) {
        Runnable body =
                () -> {
                    try {
                        task.run();
                    } catch (Exception failure) {
                        throw new AssertionError(failure);
                    }
                };
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void startUntil(Thread.State state, String name, Task task) {
        Thread thread = start(name, task);
        while (thread.getState() != state) {
            Thread.yield();
        }
    }

    static void holdMonitor() throws InterruptedException {
        synchronized (MONITOR) {
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    static void waitForever() throws InterruptedException {
        Object condition = new Object();
        synchronized (condition) {
            while (true) {
                condition.wait();
            }
        }
    }

    static void parkForever() {
        while (true) {
            LockSupport.park();
        }
    }

    /** With -XX:-UseCountedLoopSafepoints, C2 leaves no safepoint poll in these loops. */
    static long spin(int rounds) {
        long value = 1;
        for (int i = 0; i < rounds; i++) {
            for (int k = 0; k < rounds; k++) {
                value = value * 6364136223846793005L + (value >>> 7) + k;
            }
        }
        return value;
    }

    static void holdUpSafepoint() {
        for (int i = 0; i < 30_000; i++) {
            sink = spin(40);
        }
        start("bystander", Troubled::keepCalling);
        start("collector", Troubled::collectSoon);
        sink = spin(Integer.MAX_VALUE - 1000);
    }

    /** Arrives at every safepoint from Java code, and must not be blamed for one. */
    static void keepCalling() {
        while (true) {
            sink = spin(2);
        }
    }

    static void collectSoon() throws InterruptedException {
        while (true) {
            Thread.sleep(50);
            System.gc();
        }
    }

    static void fillHeap() {
        while (true) {
            HOARD.add(new long[100_000]);
        }
    }

    static void writeToNowhere() throws Exception {
        Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Object unsafe = field.get(null);
        unsafe.getClass().getMethod("putLong", long.class, long.class).invoke(unsafe, 8L, 0L);
    }

    public static void main(String[] args) throws Exception {
        startUntil(Thread.State.TIMED_WAITING, "sleeper", Troubled::holdMonitor);
        startUntil(Thread.State.BLOCKED, "latecomer", Troubled::holdMonitor);
        startUntil(Thread.State.WAITING, "waiter", Troubled::waitForever);
        startUntil(Thread.State.WAITING, "parked \u00e9\u4e16\u001b[0m", Troubled::parkForever);
        new Troubled().serve();
    }

    @Override
    protected String handle(String command, String[] args) throws Exception {
        switch (command) {
            case "spin":
                keepBusy("spinner", Troubled::holdUpSafepoint);
                return "";
            case "hoard":
                start("hoarder", Troubled::fillHeap).join();
                HOARD.clear();
                return "";
            case "crash":
                start("vandal", Troubled::writeToNowhere).join();
                return "";
            case "garbage":
                for (int i = 0; i < 4000; i++) {
                    HOARD.add(new long[2000]);
                    HOARD.clear();
                }
                return "";
            default:
                return super.handle(command, args);
        }
    }
}
