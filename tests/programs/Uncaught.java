// exit: 1
import static support.Out.show;

/** An uncaught exception ends only its thread; in {@code main} it also sets the exit status. */
public class Uncaught {
    static void fail(String message) {
        throw new IllegalStateException(message, new ArithmeticException("cause"));
    }

    public static void main(String[] args) throws Exception {
        Thread worker = new Thread(() -> fail("in a worker"), "worker");
        worker.start();
        worker.join();

        // Sends the whole report, not just its headline, to the stream that is compared.
        System.setErr(System.out);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> show("hook")));
        fail("in main");
    }
}
