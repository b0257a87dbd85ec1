import java.util.Random;

/**
 * Fills pages with small and medium objects and drops a different share of each, so that a
 * collector has sparse and dense pages to choose from. The ready line is the number of cells.
 */
public final class Sieve extends Workload {
    static final class Cell {
        byte[] payload;
        Cell neighbour;
    }

    static final class Link {
        Link next;
        byte[] kept = new byte[2_000];
        byte[] spare = new byte[2_000];
    }

    private static final int CELLS = 24_000;
    private static final int CELLS_PER_BAND = 1_500;
    private static final int SLOTS_BETWEEN_STORES = 1_024;
    private static final Random RANDOM = new Random(1);

    static Cell[] cells = new Cell[CELLS];
    static byte[][] blocks = new byte[40][];
    static byte[] large = new byte[5 << 20];
    static Object[] slots = new Object[100 * SLOTS_BETWEEN_STORES];
    static volatile Object garbage;
    static Link chain;

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < CELLS; i++) {
            cells[i] = new Cell();
            cells[i].payload = new byte[200 + RANDOM.nextInt(1_200)];
        }
        for (int i = 0; i < blocks.length; i++) {
            blocks[i] = new byte[270_000 + RANDOM.nextInt(200_000)];
        }
        new Sieve().serve(Integer.toString(CELLS));
    }

    @Override
    protected String handle(String command, String[] args) throws Exception {
        switch (command) {
            case "sift":
                return Integer.toString(sift());
            case "store":
                store(Integer.parseInt(args[0]));
                return "";
            case "churn":
                for (int i = Integer.parseInt(args[0]) * 1_024; i > 0; i--) {
                    garbage = new byte[1_000];
                }
                return "";
            case "stir":
                keepBusy("stirrer", Sieve::stir);
                return "";
            case "overflow":
                while (true) {
                    Link link = new Link();
                    link.next = chain;
                    chain = link;
                }
            default:
                return super.handle(command, args);
        }
    }

    /** Returns how many cells are left. Each then refers to the one before it. */
    private static int sift() {
        int left = 0;
        Cell previous = null;
        for (int i = 0; i < CELLS; i++) {
            if (RANDOM.nextInt(100) < i / CELLS_PER_BAND * 37 % 90) {
                cells[i] = null;
            }
            if (cells[i] != null) {
                cells[i].neighbour = previous;
                previous = cells[i];
                left++;
            }
        }
        for (int i = 0; i < blocks.length; i++) {
            if (RANDOM.nextInt(100) < 70) {
                blocks[i] = null;
            }
        }
        return left;
    }

    /** Keeps the collector marking and moving cells, whose number never changes. */
    private static void stir() {
        while (true) {
            for (Cell cell : cells) {
                if (cell != null && RANDOM.nextBoolean()) {
                    cell.payload = new byte[cell.payload.length];
                }
            }
            System.gc();
        }
    }

    /** Stores new objects into an old array, each on a card of its own. */
    private static void store(int count) {
        for (int i = 0; i < count; i++) {
            slots[i * SLOTS_BETWEEN_STORES] = new int[1];
        }
    }
}
