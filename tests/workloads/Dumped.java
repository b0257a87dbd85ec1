import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;

/** A Menagerie, and values of every type and shape that a heap dump has to carry. */
public final class Dumped {
    static class Base {
        boolean flag = true;
        byte tiny = -2;
        char letter = '\u4e16';
        short small = -300;
        int shadowed = 0x01020304;
        Object text = "base";
    }

    static class Fieldless extends Base {}

    static final class Derived extends Fieldless {
        long shadowed = 0x0102030405060708L;
        float single = 1.5e10f;
        double precise = -Math.PI;
        Object nothing;
        int[][] grid = {{1, 2}, {}, null};
    }

    static boolean flag = true;
    static byte tiny = -7;
    static char letter = '\u00fc';
    static short small = -2;
    static int number = 123456789;
    static long large = -1234567890123456789L;
    static float single = 0.1f;
    static double precise = Math.E;

    static final Derived DERIVED = new Derived();
    static final Object[] ARRAYS = {
        new boolean[] {true, false}, new byte[] {1, -1}, new char[] {'a', '\u4e16'}, new short[] {1, -2},
        new int[] {1, -3}, new long[] {1, -4}, new float[] {0.5f}, new double[] {0.25},
    };
    /* Both are larger than the writer's buffer. */
    static final long[] LONGS = new long[200001];
    static final Object[] REFERENCES = new Object[150001];
    static final List<Object> CHAIN = new LinkedList<>();
    static final List<Object> SHARING = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        fill();
        Menagerie.main(args);
    }

    static void fill() {
        for (int i = 0; i < LONGS.length; i++) {
            LONGS[i] = i * 0x0101010101L;
        }
        REFERENCES[REFERENCES.length - 1] = new Derived();
        for (int i = 0; i < 100; i++) {
            CHAIN.add(new Derived());
        }
        SHARING.addAll(CHAIN.subList(0, 50));
    }
}
