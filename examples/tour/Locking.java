/** Two threads want one monitor. Prints 2. */
public class Locking {
    static class Counter {
        int count;
    }

    static class Worker extends Thread {
        final Counter counter;

        Worker(Counter counter) {
            super("worker");
            this.counter = counter;
        }

        @Override
        public void run() {
            synchronized (counter) {
                counter.count++;
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Counter counter = new Counter();
        Thread worker = new Worker(counter);
        synchronized (counter) {
            worker.start();
            while (worker.getState() != Thread.State.BLOCKED) {
                Thread.sleep(1);
            }
            counter.count++; // main owns the monitor, and worker waits for it
        }
        worker.join();
        System.out.println(counter.count);
    }
}
