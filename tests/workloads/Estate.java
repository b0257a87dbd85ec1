import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Owners of known sizes. The arguments are the numbers of orders, of links and of jobs. */
public final class Estate extends Workload {
    static final class Order {
        final String customer;
        final int[] lines = new int[4];

        Order(int number) {
            customer = "customer " + number;
        }
    }

    static final class Link {
        final Link next;

        Link(Link next) {
            this.next = next;
        }
    }

    static final class Job {
        final long[] work = new long[6];
    }

    static final class Sample {
        boolean open = true;
        byte tiny = -3;
        char letter = 'x';
        short small = -300;
        int number = -70_000;
        long big = -5_000_000_000L;
        float half = 0.5f;
        double quarter = 0.25;
        String title = "caf\u00e9\u001b";
        Object nothing;
    }

    static final Map<Long, Order> ORDERS = new HashMap<>();
    static final Object[] SHELF = {null, null, new Sample()};
    static Link chain;

    /** The same jobs in a deep chain and in a flat array: slow for a simple dominator algorithm. */
    static final Queue<Job> WAITING = new ConcurrentLinkedQueue<>();

    static final List<Job> KNOWN = new ArrayList<>();

    static void fill(String[] args) {
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            ORDERS.put(1000L + i, new Order(i));
        }
        for (int i = Integer.parseInt(args[1]); i > 0; i--) {
            chain = new Link(chain);
        }
        for (int i = Integer.parseInt(args[2]); i > 0; i--) {
            Job job = new Job();
            WAITING.add(job);
            KNOWN.add(job);
        }
    }

    public static void main(String[] args) throws Exception {
        fill(args);
        new Estate().serve();
    }
}
