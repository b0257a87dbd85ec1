import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Runs out of memory in the way that its argument names, or on command. Beside the culprit there is always
 * an innocent holder of the same kind of array.
 */
public final class Incident extends Workload {
    static final int MB = 1 << 20;

    static final class Event {
        final long id;
        final byte[] payload = new byte[1000];

        Event(long id) {
            this.id = id;
        }
    }

    static final class Receipt {
        final byte[] payload = new byte[1000];

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() throws InterruptedException {
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    static final class Catalog {
        static final List<byte[]> THUMBNAILS = new ArrayList<>();
        static final List<SoftReference<byte[]>> PAGES = new ArrayList<>();
    }

    static final class Audit {
        static final Map<Long, Event> BY_REQUEST = new HashMap<>();
        static final ThreadLocal<List<Event>> TRAIL = ThreadLocal.withInitial(ArrayList::new);
    }

    static final class Journal {
        static final List<Event> IN_ORDER = new LinkedList<>();
        static final StringBuilder TEXT = new StringBuilder();
    }

    static final class Buffers {
        static final Map<Integer, byte[]> OPEN = new ConcurrentHashMap<>();
        static Object export;
    }

    static final class Registry {
        static final List<Object> LISTENERS = new ArrayList<>();
    }

    public static final class Plugin {
        public int first(int x) {
            return x * 31 + 7;
        }

        public String second(Object x) {
            return String.valueOf(x).trim().toUpperCase();
        }
    }

    static final class PluginLoader extends ClassLoader {
        Object load(byte[] code) throws Exception {
            return defineClass(null, code, 0, code.length).getConstructor().newInstance();
        }
    }

    static byte[] pluginCode() throws IOException {
        ByteArrayOutputStream code = new ByteArrayOutputStream();
        try (InputStream input = Incident.class.getResourceAsStream("Incident$Plugin.class")) {
            for (int next = input.read(); next >= 0; next = input.read()) {
                code.write(next);
            }
        }
        return code.toByteArray();
    }

    static void fillMap(boolean journalToo) {
        for (long id = 0; ; id++) {
            Event event = new Event(id);
            Audit.BY_REQUEST.put(id, event);
            if (journalToo) {
                Journal.IN_ORDER.add(event);
            }
        }
    }

    static void fillThreadLocal(long events) {
        for (long id = 0; id < events; id++) {
            Audit.TRAIL.get().add(new Event(id));
        }
    }

    static void fillLocalQueue() {
        BlockingQueue<Event> queue = new LinkedBlockingQueue<>();
        for (long id = 0; ; id++) {
            queue.add(new Event(id));
        }
    }

    /** Each thread of a pool keeps a modest share. */
    static void fillPool() throws Exception {
        while (true) {
            ExecutorService pool = Executors.newCachedThreadPool();
            pool.submit(() -> fillThreadLocal(1500)).get();
        }
    }

    /** No worker ever gets to the queue. */
    static void fillExecutor(int threads) {
        ExecutorService worker = Executors.newFixedThreadPool(threads);
        CountDownLatch never = new CountDownLatch(1);
        for (int i = 0; i < threads; i++) {
            worker.submit(
                    () -> {
                        never.await();
                        return null;
                    });
        }
        for (long id = 0; ; id++) {
            Event event = new Event(id);
            worker.execute(() -> System.out.println(event.id));
        }
    }

    /** Every other humongous buffer is closed, and then one large array is wanted. */
    static void fragment(int megabytes) {
        int count = (int) (Runtime.getRuntime().maxMemory() / MB) - 14;
        for (int i = 0; i < count; i++) {
            Buffers.OPEN.put(i, new byte[MB - 1024]);
        }
        for (int i = 0; i < count; i += 2) {
            Buffers.OPEN.remove(i);
        }
        Buffers.export = new byte[megabytes * MB];
    }

    static void fillWithBuffers(int bytes) {
        for (int i = 0; ; i++) {
            Buffers.OPEN.put(i, new byte[bytes]);
        }
    }

    static void leakLoaders(int count) throws Exception {
        byte[] code = pluginCode();
        for (int i = 0; i < count; i++) {
            Registry.LISTENERS.add(new PluginLoader().load(code));
        }
    }

    static void inThread(String name, Runnable task) throws InterruptedException {
        Thread thread = new Thread(task, name);
        thread.start();
        thread.join();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 3000; i++) {
            Catalog.THUMBNAILS.add(new byte[1000]);
        }
        Incident incident = new Incident();
        if (args.length > 0) {
            incident.handle(args[0], Arrays.copyOfRange(args, 1, args.length));
        }
        incident.serve();
    }

    @Override
    protected String handle(String command, String[] args) throws Exception {
        switch (command) {
            case "map":
            case "shared":
                fillMap(command.equals("shared"));
                break;
            case "thread-local":
                inThread("request-7", () -> fillThreadLocal(Long.MAX_VALUE));
                break;
            case "queue":
                inThread("dispatcher", Incident::fillLocalQueue);
                break;
            case "pool":
                fillPool();
                break;
            case "executor":
                fillExecutor(args.length > 0 ? Integer.parseInt(args[0]) : 1);
                break;
            case "fragment":
                fragment(args.length > 0 ? Integer.parseInt(args[0]) : 20);
                break;
            case "log":
                while (true) {
                    Journal.TEXT.append("one more line\n");
                }
            case "finalizers":
                while (true) {
                    Buffers.export = new Receipt();
                }
            case "garbage":
                while (true) {
                    Buffers.export = new Event(0);
                }
            case "buffers":
                fillWithBuffers(Integer.parseInt(args[0]));
                break;
            case "request":
                Buffers.export = new byte[Integer.parseInt(args[0]) * MB];
                break;
            case "loaders":
                leakLoaders(args.length > 0 ? Integer.parseInt(args[0]) : Integer.MAX_VALUE);
                break;
            case "events":
                for (long id = 0; id < Long.parseLong(args[0]); id++) {
                    Audit.BY_REQUEST.put(id, new Event(id));
                }
                break;
            case "soft":
                for (int i = 0; i < Integer.parseInt(args[0]); i++) {
                    Catalog.PAGES.add(new SoftReference<>(new byte[1000]));
                }
                break;
            default:
                return super.handle(command, args);
        }
        return "";
    }
}
