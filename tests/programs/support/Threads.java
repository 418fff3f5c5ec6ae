package support;

/** Starts threads and waits for them by their state, never by the clock. */
public final class Threads {
    private Threads() {}

    public static Thread start(String name, Out.Action body) {
        Thread thread = new Thread(runnable(body), name);
        thread.start();
        return thread;
    }

    /** Runs copies of a body at once and waits for them all. */
    public static void race(int count, Out.Action body) throws InterruptedException {
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            threads[i] = start("racer", body);
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    public static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }

    public static Runnable runnable(Out.Action body) {
        return new Runnable() {
            @Override
            public void run() {
                try {
                    body.run();
                } catch (Throwable thrown) {
                    throw new AssertionError(thrown);
                }
            }
        };
    }
}
