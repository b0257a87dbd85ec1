import java.lang.ref.SoftReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Brings a heap into the states that a replay is compared on: partly dead, young, or cut up. */
public final class Fragments extends Workload {
    private static final int MB = 1 << 20;

    static byte[][] old;
    static List<Object> young = new ArrayList<>();
    static List<byte[]> blocks = new ArrayList<>();
    static List<Object> loaders = new ArrayList<>();
    static SoftReference<byte[]> soft;
    static byte[] ballast;
    static volatile Object sink;

    public static void main(String[] args) throws Exception {
        new Fragments().serve();
    }

    @Override
    protected String handle(String command, String[] args) throws Exception {
        int amount = args.length > 0 ? Integer.parseInt(args[0]) : 0;
        switch (command) {
            case "fill":
                old = new byte[amount * 1024][];
                for (int i = 0; i < old.length; i++) {
                    old[i] = new byte[1008];
                }
                return "";
            case "thin":
                thinOut();
                return "";
            case "young":
                for (int i = 0; i < amount; i++) {
                    young.add(new long[12]);
                    sink = new long[20];
                }
                return "";
            case "garbage":
                for (int i = 0; i < amount * 1024; i++) {
                    sink = new byte[1008];
                }
                return "";
            case "scatter":
                scatter();
                return "";
            case "allocate":
                return allocate(amount);
            case "ballast":
                ballast = amount > 0 ? new byte[amount * MB] : null;
                return "";
            case "soft":
                soft = new SoftReference<>(new byte[amount * MB]);
                return "";
            case "loaders":
                loadCopies(amount);
                return "";
            default:
                return super.handle(command, args);
        }
    }

    /** Kills none of the first arrays and nearly all of the last, so that regions differ. */
    private static void thinOut() {
        Random random = new Random(1);
        for (int i = 0; i < old.length; i++) {
            if (random.nextInt(old.length) < i) {
                old[i] = null;
            }
        }
    }

    /** Leaves one 600 KB array in every eighth region of a heap with 1 MB regions. */
    private static void scatter() {
        byte[][] all = new byte[240][];
        for (int i = 0; i < all.length; i++) {
            all[i] = new byte[600 * 1024];
        }
        for (int i = 0; i < all.length; i++) {
            if (i % 8 == 0) {
                blocks.add(all[i]);
            }
            all[i] = null;
        }
    }

    private static String allocate(int megabytes) {
        try {
            sink = new byte[megabytes * MB];
            sink = null;
            return "fits";
        } catch (OutOfMemoryError full) {
            return "does not fit";
        }
    }

    private static void loadCopies(int count) throws Exception {
        URL[] path = {Fragments.class.getProtectionDomain().getCodeSource().getLocation()};
        for (int i = 0; i < count; i++) {
            try (URLClassLoader loader = new URLClassLoader(path, null)) {
                loaders.add(loader.loadClass("Fragments$Plugin").getConstructor().newInstance());
            }
        }
    }

    public static final class Plugin {}
}
