import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;

/** Objects held in every way that a collector tells apart, each way with a class of its own. */
public final class Menagerie extends Workload {
    static final class Kept {
        final String name;
        final long[] numbers;

        Kept(int i) {
            name = "kept-" + i;
            numbers = new long[i % 5];
        }
    }

    static final class Garbage {}

    static final class Soft {}

    static final class Weak {}

    static final class Phantom {}

    static final class OnStack {}

    static final class OnVirtualStack {}

    static final class InThreadLocal {}

    /** Holds its static field only for as long as its loader lives. */
    public static final class Plugin {
        static final Object STATE = new java.util.concurrent.atomic.AtomicMarkableReference<>(0, true);
    }

    static final class PluginLoader extends ClassLoader {
        Object instantiate(byte[] code) throws Exception {
            return defineClass("Menagerie$Plugin", code, 0, code.length).getConstructor().newInstance();
        }
    }

    static final Map<Integer, Kept> KEPT = new HashMap<>();
    static final List<Object> OTHERS = new ArrayList<>();
    static final ThreadLocal<Object> LOCAL = new ThreadLocal<>();
    static volatile Object sink;
    static volatile boolean ending;
    static volatile long spins;

    public static void main(String[] args) throws Exception {
        IntFunction<Kept> make = Kept::new;
        for (int i = 0; i < 20000; i++) {
            KEPT.put(i, make.apply(i));
        }
        OTHERS.add(new byte[3 << 20]);
        OTHERS.add(new Kept[300000]);
        OTHERS.add(new String("Gr\u00fc\u00dfe \u4e16\u754c \ud83d\ude00\u001b".toCharArray()));
        OTHERS.add(ManagementFactory.getMemoryPoolMXBeans());
        LOCAL.set(new InThreadLocal());
        addPlugins(20, true);
        parkThreads();
        new Menagerie().serve();
    }

    /** Each loader is kept, if at all, only through the class of one instance. */
    static void addPlugins(int count, boolean keep) throws Exception {
        ByteArrayOutputStream code = new ByteArrayOutputStream();
        try (InputStream in = Menagerie.class.getResourceAsStream("Menagerie$Plugin.class")) {
            for (int b = in.read(); b >= 0; b = in.read()) {
                code.write(b);
            }
        }
        for (int i = 0; i < count; i++) {
            Object plugin = new PluginLoader().instantiate(code.toByteArray());
            if (keep) {
                OTHERS.add(plugin);
            }
        }
    }

    static void park(Object held, CountDownLatch parked) {
        parked.countDown();
        while (!ending) {
            LockSupport.park();
        }
        sink = held;
    }

    static void parkThreads() throws Exception {
        CountDownLatch parked = new CountDownLatch(10);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            Thread thread = new Thread(() -> park(new OnStack(), parked), "parked-" + i);
            thread.setDaemon(true);
            thread.start();
            threads.add(thread);
        }
        parked.await();
        awaitParking(threads);
    }

    static void awaitParking(List<Thread> threads) {
        for (Thread thread : threads) {
            while (thread.getState() != Thread.State.WAITING) {
                Thread.yield();
            }
        }
    }

    static void parkVirtualThreads(int count) throws Exception {
        Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        CountDownLatch parked = new CountDownLatch(count);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Runnable task = () -> park(new OnVirtualStack(), parked);
            threads.add((Thread) start.invoke(null, task));
        }
        parked.await();
        awaitParking(threads);
        OTHERS.add(threads);
    }

    static void litter() throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        for (int i = 0; i < 500; i++) {
            sink = new Garbage();
            OTHERS.add(new SoftReference<>(new Soft()));
            OTHERS.add(new WeakReference<>(new Weak()));
            OTHERS.add(new PhantomReference<>(new Phantom(), queue));
        }
        addPlugins(30, false);
        sink = null;
    }

    /** Leaves dead objects of dead loaders' classes between live ones, all in the old generation. */
    static void strand() throws Exception {
        int before = OTHERS.size();
        for (int i = 0; i < 50; i++) {
            addPlugins(1, true);
            KEPT.put(-i - 1, new Kept(i));
        }
        for (int i = 0; i < 3; i++) {
            collectYoung();
        }
        OTHERS.subList(before, OTHERS.size()).clear();
    }

    static void collectYoung() {
        for (WeakReference<Object> canary = new WeakReference<>(new Object()); canary.get() != null; ) {
            for (int i = 0; i < 1000; i++) {
                sink = new short[500];
            }
        }
        sink = null;
    }

    /** Once compiled, this loop has its array in a register and nowhere else. */
    static long spin(int rounds) {
        float[] numbers = new float[123456];
        long sum = 0;
        for (int round = 0; round != rounds && !ending; round++) {
            for (int i = 0; i < numbers.length; i += 4096) {
                sum += (long) numbers[i]++;
            }
            spins++;
        }
        return sum;
    }

    static void startSpinning() {
        keepBusy("spinner", () -> sink = spin(-1));
        while (spins < 200000) {
            Thread.yield();
        }
    }

    static void allocate() {
        for (int i = 0; !ending; i++) {
            sink = i % 2 == 0 ? new Garbage() : new short[i & 63];
        }
    }

    @Override
    protected String handle(String command, String[] args) throws Exception {
        switch (command) {
            case "litter":
                litter();
                return "";
            case "strand":
                strand();
                return "";
            case "spin":
                startSpinning();
                return "";
            case "allocate":
                keepBusy("allocator", Menagerie::allocate);
                return "";
            case "virtual":
                parkVirtualThreads(Integer.parseInt(args[0]));
                return "";
            default:
                return super.handle(command, args);
        }
    }
}
