import java.io.File;
import java.util.Map;
import java.util.TreeMap;
import org.graalvm.visualvm.lib.jfluid.heap.FieldValue;
import org.graalvm.visualvm.lib.jfluid.heap.GCRoot;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;
import org.graalvm.visualvm.lib.jfluid.heap.ObjectArrayInstance;
import org.graalvm.visualvm.lib.jfluid.heap.ObjectFieldValue;
import org.graalvm.visualvm.lib.jfluid.heap.PrimitiveArrayInstance;
import org.graalvm.visualvm.lib.jfluid.heap.ThreadObjectGCRoot;

/** DumpReader FILE [CLASS...]: what VisualVM's heap library finds in a dump, as tab-separated lines. */
public final class DumpReader {
    private static final int DEPTH = 3;
    private static final int ELEMENTS = 8;

    public static void main(String[] args) throws Exception {
        long started = System.nanoTime();
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        heap.getBiggestObjectsByRetainedSize(20);
        print("seconds", (System.nanoTime() - started) / 1e9);
        for (JavaClass type : heap.getAllClasses()) {
            print("class", type.getName(), type.getInstancesCount(), type.getAllInstancesSize());
        }
        for (GCRoot root : heap.getGCRoots()) {
            Instance held = root.getInstance();
            print("root", root.getKind(), held == null ? "missing" : held.getJavaClass().getName());
            if (root instanceof ThreadObjectGCRoot) {
                ((ThreadObjectGCRoot) root).getStackTrace();
            }
        }
        for (int i = 1; i < args.length; i++) {
            printStatics(heap.getJavaClassByName(args[i]));
        }
    }

    private static void printStatics(JavaClass type) {
        for (FieldValue field : type.getStaticFieldValues()) {
            Instance held = field instanceof ObjectFieldValue ? ((ObjectFieldValue) field).getInstance() : null;
            String name = type.getName() + "." + field.getField().getName();
            print("static", name, held == null ? 0 : held.getRetainedSize(), describe(field, DEPTH));
        }
    }

    private static String describe(FieldValue field, int depth) {
        return field instanceof ObjectFieldValue
                ? describe(((ObjectFieldValue) field).getInstance(), depth)
                : field.getValue();
    }

    /** An object's contents without addresses, so that two dumps can be compared. */
    private static String describe(Instance object, int depth) {
        if (object == null) {
            return "null";
        }
        Map<String, String> parts = new TreeMap<>();
        if (object instanceof PrimitiveArrayInstance) {
            PrimitiveArrayInstance array = (PrimitiveArrayInstance) object;
            int length = array.getLength();
            parts.put("length", "" + length);
            parts.put("last", array.getValues().subList(Math.max(0, length - ELEMENTS), length).toString());
        } else if (object instanceof ObjectArrayInstance) {
            ObjectArrayInstance array = (ObjectArrayInstance) object;
            int length = array.getLength();
            parts.put("length", "" + length);
            for (int i = Math.max(0, length - ELEMENTS); depth > 0 && i < length; i++) {
                parts.put("" + i, describe(array.getValues().get(i), depth - 1));
            }
        } else if (depth > 0) {
            for (FieldValue field : object.getFieldValues()) {
                String name = field.getField().getDeclaringClass().getName() + "." + field.getField().getName();
                parts.put(name, describe(field, depth - 1));
            }
        }
        return object.getJavaClass().getName() + parts;
    }

    private static void print(Object... cells) {
        StringBuilder line = new StringBuilder();
        for (Object cell : cells) {
            line.append(String.valueOf(cell).replaceAll("\\p{Cntrl}", "?")).append('\t');
        }
        System.out.println(line.substring(0, line.length() - 1));
    }
}
