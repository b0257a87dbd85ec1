/** A JVM that does nothing but answer. */
public final class Idle extends Workload {
    public static void main(String[] args) throws Exception {
        new Idle().serve();
    }
}
