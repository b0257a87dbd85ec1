import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;

/**
 * Fills metaspace with every kind of chunk and loader. The argument is the number of plugin loaders
 * that stay; half as many again are unloaded, which leaves chunks on the free lists.
 */
public final class Loaders extends Workload {
    static final List<Object> KEPT = new ArrayList<>();

    static class Plugin extends ClassLoader {
        Class<?> define(String name, int constants) throws IOException {
            byte[] bytes = classFile(name, constants);
            return defineClass(name, bytes, 0, bytes.length);
        }

        /** A definition that fails after parsing leaves deallocated blocks behind. */
        void defineBroken() throws IOException {
            byte[] bytes = classFile("Broken", 50);
            try {
                defineClass("Broken", bytes, 0, bytes.length - 1);
            } catch (ClassFormatError expected) {
                return;
            }
            throw new AssertionError("a cut class file was accepted");
        }
    }

    static final class Giant extends Plugin {}

    /** An empty class. Each unused constant takes a word of metaspace. */
    static byte[] classFile(String name, int constants) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(0xcafebabe);
        out.writeInt(52);
        out.writeShort(5 + constants);
        for (String text : new String[] {name, "java/lang/Object"}) {
            out.writeByte(1);
            out.writeUTF(text);
        }
        for (int nameIndex = 1; nameIndex <= 2; nameIndex++) {
            out.writeByte(7);
            out.writeShort(nameIndex);
        }
        byte[] integers = new byte[5 * constants];
        Arrays.fill(integers, (byte) 3);
        out.write(integers);
        for (int value : new int[] {0x21, 3, 4, 0, 0, 0, 0}) {
            out.writeShort(value);
        }
        return bytes.toByteArray();
    }

    static Plugin plugin(int number) throws IOException {
        Plugin loader = new Plugin();
        for (int i = 0; i <= number % 3; i++) {
            loader.define("Class" + i, number % 200 * 8);
        }
        return loader;
    }

    static Plugin giant(int constants) throws IOException {
        Giant loader = new Giant();
        loader.define("Wide", constants);
        for (int i = 0; i < 40; i++) {
            loader.define("Class" + i, i);
        }
        loader.defineBroken();
        return loader;
    }

    /** Loaders have had names since JDK 9. */
    static void addNamedLoader() throws Exception {
        ClassLoader loader;
        try {
            loader =
                    URLClassLoader.class
                            .getConstructor(String.class, URL[].class, ClassLoader.class)
                            .newInstance("search", classPath(), null);
        } catch (NoSuchMethodException jdk8) {
            loader = new URLClassLoader(classPath(), null);
        }
        KEPT.add(loader.loadClass("Workload"));
    }

    static URL[] classPath() {
        return new URL[] {Loaders.class.getProtectionDomain().getCodeSource().getLocation()};
    }

    public static void main(String[] args) throws Exception {
        List<Object> doomed = new ArrayList<>();
        for (int i = 0; i < Integer.parseInt(args[0]); i++) {
            KEPT.add(plugin(i));
            if (i % 2 == 0) {
                doomed.add(plugin(i));
            }
        }
        for (int i = 0; i < 3; i++) {
            KEPT.add(giant(12000));
            doomed.add(giant(10000 + 2000 * i));
        }
        addNamedLoader();
        KEPT.add((IntSupplier) KEPT::size);
        Method size = List.class.getMethod("size");
        for (int i = 0; i < 30; i++) {
            size.invoke(KEPT);
        }
        KEPT.add(size);
        doomed.clear();
        System.gc();
        System.gc();
        new Loaders().serve();
    }

    @Override
    protected String handle(String command, String[] args) throws Exception {
        if (command.equals("churn")) {
            keepBusy("churner", Loaders::churn);
            return "";
        }
        while (command.equals("leak")) {
            KEPT.add(giant(12000));
        }
        return super.handle(command, args);
    }

    static void churn() {
        try {
            for (int i = 0; ; i++) {
                plugin(i);
                if (i % 100 == 0) {
                    System.gc();
                    Thread.sleep(20);
                }
            }
        } catch (IOException | InterruptedException failure) {
            throw new AssertionError(failure);
        }
    }
}
