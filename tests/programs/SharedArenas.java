// jdk: 25
import static support.Out.show;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.concurrent.CountDownLatch;

/** Closing a shared arena frees its memory only once no other thread is in the middle of an access. */
public class SharedArenas {
    /** Large enough that freeing it unmaps it, so a late access would fault. */
    static final long BYTES = 40 << 20;

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 5; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = arena.allocate(BYTES);
            CountDownLatch reading = new CountDownLatch(1);
            Thread reader = Thread.ofPlatform().start(() -> {
                try {
                    while (segment.get(ValueLayout.JAVA_LONG, BYTES / 2) == 0) {
                        reading.countDown();
                    }
                } catch (IllegalStateException e) {
                    show("reader", e);
                }
            });
            reading.await();
            arena.close();
            reader.join();
        }
    }
}
