import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * The line protocol between a test and its JVM: a ready line, then one reply to each command, until
 * standard input ends. While it waits it neither allocates nor loads classes, so the heap holds
 * still for a comparison.
 */
public abstract class Workload {
    private static final FileOutputStream OUTPUT = new FileOutputStream(FileDescriptor.out);
    private static volatile boolean busy;

    /** Starts work that never ends. Later replies tell the test not to wait for the JVM to rest. */
    static void keepBusy(String name, Runnable work) {
        busy = true;
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    /** Carries out a command and returns a one-line reply. Overriders pass on what they lack. */
    protected String handle(String command, String[] args) throws Exception {
        switch (command) {
            case "ping":
                return "pong";
            case "gc":
                System.gc();
                return "";
            default:
                throw new IllegalArgumentException("unknown command: " + command);
        }
    }

    protected final void serve() throws IOException {
        serve("");
    }

    /** Reports ready with a line of facts for the test, then answers commands. Never returns. */
    protected final void serve(String facts) throws IOException {
        BufferedReader input =
                new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        succeed(facts);
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] words = line.split(" ");
            try {
                succeed(handle(words[0], Arrays.copyOfRange(words, 1, words.length)));
            } catch (Exception | Error failure) {
                failure.printStackTrace();
                reply("failed", failure.toString());
            }
        }
        Runtime.getRuntime().halt(0);
    }

    private static void succeed(String text) throws IOException {
        reply(busy ? "busy" : "ok", text);
    }

    /** One write, so that the JVM's own logging cannot land inside the line. */
    private static void reply(String kind, String text) throws IOException {
        OUTPUT.write(("@@workload " + kind + " " + text + "\n").getBytes(StandardCharsets.UTF_8));
    }
}
