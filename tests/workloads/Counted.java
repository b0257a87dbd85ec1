import java.util.concurrent.locks.LockSupport;

/** Holds exactly 1,000 Items, and on command starts threads, allocates, or runs out of memory. */
public final class Counted extends Workload {
    static final class Item {
        long value = 0x5ec2e75ec2e75ec2L + ITEMS.length;
    }

    static final Item[] ITEMS = new Item[1000];
    static volatile Object sink;
    static volatile long rounds;

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < ITEMS.length; i++) {
            ITEMS[i] = new Item();
        }
        new Counted().serve();
    }

    static void start(Runnable body) {
        Thread thread = new Thread(null, body, "counted", 128 << 10);
        thread.setDaemon(true);
        thread.start();
    }

    static void parkForever() {
        while (true) {
            LockSupport.park();
        }
    }

    /** Collections, threads that come and go, and the signals that null checks raise. */
    static void churn() {
        for (long i = 0; ; i++) {
            sink = i % 2 == 0 ? new byte[10_000] : null;
            try {
                sink.hashCode();
            } catch (NullPointerException expected) {
                rounds++;
            }
            if (i % 64 == 0) {
                LockSupport.parkNanos(1_000_000);
                start(Thread::yield);
            }
        }
    }

    @Override
    protected String handle(String command, String[] args) throws Exception {
        switch (command) {
            case "threads":
                for (int i = Integer.parseInt(args[0]); i > 0; i--) {
                    start(Counted::parkForever);
                }
                return "";
            case "churn":
                keepBusy("churner", Counted::churn);
                return "";
            case "rounds":
                return Long.toString(rounds);
            case "exhaust":
                while (true) {
                    sink = new Object[] {sink, new byte[100_000]};
                }
            default:
                return super.handle(command, args);
        }
    }
}
