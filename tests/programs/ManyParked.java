// jdk: 21
// options: -Xmx160m
// modes: default
import static support.Out.show;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** A parked virtual thread takes well under two kilobytes of the heap. */
public class ManyParked {
    static volatile boolean released;

    public static void main(String[] args) throws InterruptedException {
        Thread[] threads = new Thread[100_000];
        CountDownLatch parked = new CountDownLatch(threads.length);
        AtomicInteger ended = new AtomicInteger();
        for (int i = 0; i < threads.length; i++) {
            threads[i] = Thread.startVirtualThread(() -> {
                parked.countDown();
                while (!released) {
                    LockSupport.park();
                }
                ended.incrementAndGet();
            });
        }
        parked.await();
        released = true;
        for (Thread thread : threads) {
            LockSupport.unpark(thread);
        }
        for (Thread thread : threads) {
            thread.join();
        }
        show("ended", ended);
    }
}
