import java.util.ArrayList;
import java.util.List;

/** Gains and loses known objects and loaders when told to, and makes garbage as it does. */
public final class Growing extends Workload {
    static final class Gained {}

    static final class Lost {}

    static final class Steady {}

    static final List<Object> KEPT = new ArrayList<>();
    static final List<Object> DROPPED = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        fill();
        new Growing().serve();
    }

    static void fill() throws Exception {
        for (int i = 0; i < 700; i++) {
            KEPT.add(new Steady());
            DROPPED.add(new Lost());
        }
        Menagerie.addPlugins(2, true);
    }

    @Override
    protected String handle(String command, String[] args) throws Exception {
        if (!command.equals("grow")) {
            return super.handle(command, args);
        }
        for (int i = 0; i < 5000; i++) {
            KEPT.add(new Gained());
        }
        KEPT.add(new long[5 << 16]);
        DROPPED.clear();
        Menagerie.addPlugins(15, true);
        return "grown";
    }
}
