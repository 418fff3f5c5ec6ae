/** Spins until the debugger is tired of it or, with an argument, waits for ever. */
public class Waiting {
    static volatile long spins;

    public static void main(String[] args) throws InterruptedException {
        while (args.length == 0) {
            spins++;
        }
        Thread.currentThread().join();
    }
}
