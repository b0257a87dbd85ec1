import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Much of everything, all alive: `Crowd OBJECTS LOADERS THREADS`. Each object takes 32 bytes. */
public final class Crowd extends Workload {
    static final class Node {
        Node left;
        Node right;
        long value;
    }

    public static final class Plugin {}

    static final class PluginLoader extends ClassLoader {
        Class<?> define(byte[] code) {
            return defineClass(null, code, 0, code.length);
        }
    }

    static Node tree;
    static List<Class<?>> plugins = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        byte[] code = pluginCode();
        for (int i = Integer.parseInt(args[1]); i > 0; i--) {
            plugins.add(new PluginLoader().define(code));
        }
        tree = grow(Integer.parseInt(args[0]));
        for (int i = Integer.parseInt(args[2]); i > 0; i--) {
            new Thread(null, Crowd::parkForever, "parked-" + i, 256 * 1024).start();
        }
        new Crowd().serve();
    }

    private static byte[] pluginCode() throws IOException {
        return Files.readAllBytes(Paths.get(Crowd.class.getResource("Crowd$Plugin.class").getPath()));
    }

    private static Node grow(int count) {
        if (count == 0) {
            return null;
        }
        Node node = new Node();
        node.left = grow(count / 2);
        node.right = grow(count - 1 - count / 2);
        return node;
    }

    private static void parkForever() {
        while (true) {
            LockSupport.park();
        }
    }
}
