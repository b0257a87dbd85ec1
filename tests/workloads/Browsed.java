import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** A heap to look at: old data, humongous arrays, odd names, and a history made on request. */
public final class Browsed extends Workload {
    private static final int KB = 1 << 10;

    static final List<Order> ORDERS = new ArrayList<>();
    static final List<byte[]> IMAGES = new ArrayList<>();
    static final ArrayDeque<byte[]> SESSIONS = new ArrayDeque<>();
    static final List<Object> ODD = new ArrayList<>();
    static volatile byte[] request;

    static final class Order {
        final byte[] lines = new byte[1000];
        Order next;
    }

    static final class RenamingLoader extends URLClassLoader {
        RenamingLoader() {
            super(new URL[0]);
        }

        /** An empty class, made by hand since javac would not accept the name. */
        Class<?> define(String name) throws Exception {
            java.io.ByteArrayOutputStream bytes = new java.io.ByteArrayOutputStream();
            java.io.DataOutputStream out = new java.io.DataOutputStream(bytes);
            out.writeInt(0xcafebabe);
            out.writeInt(52);
            out.writeShort(5);
            String[] names = {name, "java/lang/Object"};
            for (int i = 0; i < names.length; i++) {
                out.writeByte(1);
                out.writeUTF(names[i]);
                out.writeByte(7);
                out.writeShort(2 * i + 1);
            }
            for (int field : new int[] {0x21, 2, 4, 0, 0, 0, 0}) {
                out.writeShort(field);
            }
            return defineClass(null, bytes.toByteArray(), 0, bytes.size());
        }
    }

    /** The argument is the megabytes of old objects. */
    public static void main(String[] args) throws Exception {
        for (String name : new String[] {"<img src=x onerror=alert(1)>", "\u6ce8\u6587"}) {
            ODD.add(java.lang.reflect.Array.newInstance(new RenamingLoader().define(name), 20000));
        }
        for (int i = 0; i < Integer.parseInt(args[0]) * 1000; i++) {
            ORDERS.add(new Order());
        }
        System.gc();
        for (int i = 0; i < 3; i++) {
            IMAGES.add(new byte[(1 + i) * KB * KB + 300 * KB]);
        }
        new Browsed().serve();
    }

    @Override
    protected String handle(String command, String[] args) throws Exception {
        if (!command.equals("serve")) {
            return super.handle(command, args);
        }
        for (int i = 0; i < Integer.parseInt(args[0]) * KB; i++) {
            request = new byte[KB];
            if (i % 8 == 0) {
                SESSIONS.add(request);
            }
            if (i % 16 == 0) {
                SESSIONS.remove();
            }
        }
        for (int i = 0; i < 50; i++) {
            ORDERS.get(i * i).next = ORDERS.get(ORDERS.size() - 1 - i);
        }
        return "served";
    }
}
