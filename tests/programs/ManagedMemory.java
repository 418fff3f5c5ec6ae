// options: -Xmx64m -XX:+UseG1GC
import static support.Out.fails;
import static support.Out.show;

import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.GarbageCollectorMXBean;
import com.sun.management.GcInfo;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.management.MemoryNotificationInfo;
import java.lang.management.MemoryPoolMXBean;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.management.Notification;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;
import support.Gc;

/** Memory pools, collectors and their notifications. */
public class ManagedMemory {
    static final int MB = 1 << 20;
    static final MemoryMXBean MEMORY = ManagementFactory.getMemoryMXBean();
    static Object held;

    static MemoryPoolMXBean pool(String ending) {
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getName().endsWith(ending))
                .findFirst()
                .orElseThrow();
    }

    static GarbageCollectorMXBean collector(String ending) {
        return (GarbageCollectorMXBean) ManagementFactory.getGarbageCollectorMXBeans().stream()
                .filter(collector -> collector.getName().endsWith(ending))
                .findFirst()
                .orElseThrow();
    }

    static BlockingQueue<Notification> listenTo(Object bean) {
        BlockingQueue<Notification> queue = new LinkedBlockingQueue<>();
        ((NotificationEmitter) bean).addNotificationListener((notice, unused) -> queue.add(notice), null, null);
        return queue;
    }

    static void pools() {
        for (String ending : List.of("Eden Space", "Survivor Space", "Old Gen", "Metaspace")) {
            MemoryPoolMXBean pool = pool(ending);
            show(ending, pool.getType(), pool.isUsageThresholdSupported(), pool.isCollectionUsageThresholdSupported(),
                    pool.getCollectionUsage() != null, pool.getMemoryManagerNames().length > 0);
        }
        show("code", ManagementFactory.getMemoryPoolMXBeans().stream().anyMatch(p -> p.getName().startsWith("Code")));
        show("totals", MEMORY.getHeapMemoryUsage().getMax(), MEMORY.getNonHeapMemoryUsage().getUsed() > 100_000);
        fails("young threshold", () -> pool("Eden Space").setUsageThreshold(1));

        MemoryPoolMXBean old = pool("Old Gen");
        held = new byte[16 * MB];
        MEMORY.gc();
        show("held", old.getUsage().getUsed() >= 16 * MB, old.getCollectionUsage().getUsed() >= 16 * MB);
        held = null;
        MEMORY.gc();
        show("dropped", MEMORY.getHeapMemoryUsage().getUsed() < 16 * MB, old.getPeakUsage().getUsed() >= 16 * MB);
        old.resetPeakUsage();
        show("reset", old.getPeakUsage().getUsed() < 16 * MB);

        BufferPoolMXBean direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("direct"))
                .findFirst()
                .orElseThrow();
        long before = direct.getTotalCapacity();
        held = ByteBuffer.allocateDirect(12345);
        show("direct", direct.getTotalCapacity() - before);
    }

    static void collections() throws InterruptedException {
        GarbageCollectorMXBean young = collector("Young Generation");
        long count = young.getCollectionCount();
        while (young.getCollectionCount() == count) {
            Gc.sink = new byte[4096];
        }
        show("young", young.getLastGcInfo().getId() > count, young.getCollectionTime() >= 0);

        GarbageCollectorMXBean full = collector("Old Generation");
        BlockingQueue<Notification> notices = listenTo(full);
        held = new byte[16 * MB];
        System.gc();
        held = null;
        System.gc();
        String old = pool("Old Gen").getName();
        while (true) {
            Notification notice = notices.take();
            var described = GarbageCollectionNotificationInfo.from((CompositeData) notice.getUserData());
            GcInfo info = described.getGcInfo();
            long freed = info.getMemoryUsageBeforeGc().get(old).getUsed()
                    - info.getMemoryUsageAfterGc().get(old).getUsed();
            if (freed > 15 * MB) {
                show(notice.getType(), described.getGcAction(), described.getGcName().equals(full.getName()),
                        described.getGcCause(), info.getDuration() >= 0, info.containsKey("GcThreadCount"));
                return;
            }
        }
    }

    static void thresholds() throws InterruptedException {
        MemoryPoolMXBean old = pool("Old Gen");
        BlockingQueue<Notification> notices = listenTo(MEMORY);
        old.setUsageThreshold(20 * MB);
        show("below", old.isUsageThresholdExceeded(), old.getUsageThresholdCount());
        held = new byte[24 * MB];
        System.gc();
        crossed(notices.take(), old);
        old.setCollectionUsageThreshold(20 * MB);
        System.gc();
        crossed(notices.take(), old);
        show("above", old.isUsageThresholdExceeded(), old.getUsageThresholdCount(),
                old.isCollectionUsageThresholdExceeded());
    }

    static void crossed(Notification notice, MemoryPoolMXBean pool) {
        MemoryNotificationInfo info = MemoryNotificationInfo.from((CompositeData) notice.getUserData());
        show(notice.getType(), info.getPoolName().equals(pool.getName()), info.getUsage().getUsed() >= 20 * MB);
    }

    public static void main(String[] args) throws InterruptedException {
        pools();
        collections();
        thresholds();
    }
}
