import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * A toy shop whose heap has a little of everything that a report can show. The optional arguments
 * are the megabytes of old objects and the number of class loaders.
 */
public final class Demo extends Workload {
    private static final int MB = 1 << 20;

    static final List<Product> CATALOG = new ArrayList<>();
    static final List<byte[]> IMAGES = new ArrayList<>();
    static final List<byte[]> SESSIONS = new ArrayList<>();
    static final List<Class<?>> PLUGINS = new ArrayList<>();
    static volatile byte[] request;

    static final class Product {
        final byte[] description = new byte[1000];
        Product related;
    }

    public static void main(String[] args) throws Exception {
        int megabytes = args.length > 0 ? Integer.parseInt(args[0]) : 50;
        int loaders = args.length > 1 ? Integer.parseInt(args[1]) : 12;
        for (int i = 0; i < loaders; i++) {
            PLUGINS.add(new PluginLoader().loadPlugin());
        }
        for (int i = 0; i < megabytes * 1000; i++) {
            CATALOG.add(new Product());
        }
        System.gc(); // the catalog is old from here on

        for (int i = 0; i < 4; i++) {
            IMAGES.add(new byte[(2 + i) * MB + MB / 4]); // humongous, with a wasted tail
        }
        for (int i = 0; i < 3000; i++) {
            SESSIONS.add(new byte[1024]); // these will be the survivors
        }
        serveRequests(64 * MB);

        // Stores into old objects dirty their cards; so few that refinement leaves them alone.
        for (int i = 0; i < 200; i++) {
            CATALOG.get(i * i).related = CATALOG.get(CATALOG.size() - 1 - i);
        }
        new Demo().serve();
    }

    private static void serveRequests(int bytes) {
        for (int done = 0; done < bytes; done += 4096) {
            request = new byte[4096];
        }
    }

    /** Defines a copy of Plugin of its own, as an application server does for each deployment. */
    static final class PluginLoader extends ClassLoader {
        Class<?> loadPlugin() throws IOException {
            try (InputStream file = Demo.class.getResourceAsStream("Demo$Plugin.class")) {
                byte[] code = new byte[file.available()];
                new DataInputStream(file).readFully(code);
                return defineClass("Demo$Plugin", code, 0, code.length);
            }
        }
    }

    static final class Plugin {}
}
