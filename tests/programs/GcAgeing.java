// options: -Xmx64m
// also: compile-gc
// counters: default/young_collections default/full_collections
import static support.Out.show;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import support.Gc;

/** Headers survive ageing and promotion, and every kind of store from an old object to a young one is remembered. */
public class GcAgeing {
    static Object global;
    Object plain;
    Object reflected;

    static String young(int round) {
        return Integer.toString(round);
    }

    static void headers() {
        Object[] objects = new Object[20];
        int[] hashes = new int[objects.length];
        int changed = 0;
        Object lock = new Object();
        synchronized (lock) {
            int lockHash = lock.hashCode();
            for (int age = 0; age < objects.length; age++) {
                objects[age] = age % 2 == 0 ? new Object() : new byte[age];
                hashes[age] = objects[age].hashCode();
                Gc.young();
                for (int i = 0; i <= age; i++) {
                    changed += System.identityHashCode(objects[i]) == hashes[i] ? 0 : 1;
                }
            }
            System.gc();
            show("locked while moving", Thread.holdsLock(lock), lock.hashCode() == lockHash);
        }
        show("hashes changed", changed, objects[0].hashCode() == hashes[0], System.identityHashCode(null));

        Set<Integer> distinct = new HashSet<>();
        int[] original = {1};
        synchronized (original) {
            for (int i = 0; i < 1000; i++) {
                distinct.add(original.hashCode() ^ original.clone().hashCode());
            }
            show("a clone has a fresh header", distinct.size() > 990, Thread.holdsLock(original.clone()));
        }
    }

    static void barriers() throws Exception {
        GcAgeing old = new GcAgeing();
        Object[] array = new Object[8];
        Object[] large = new Object[500_000];
        AtomicReference<Object> atomic = new AtomicReference<>();
        AtomicReferenceArray<Object> atomics = new AtomicReferenceArray<>(1);
        Field field = GcAgeing.class.getDeclaredField("reflected");
        System.gc();
        for (int round = 0; round < 4; round++) {
            global = young(round);
            old.plain = young(round);
            field.set(old, young(round));
            atomic.compareAndSet(atomic.get(), young(round));
            atomics.getAndSet(0, young(round));
            array[0] = young(round);
            Arrays.fill(array, 1, 3, young(round));
            System.arraycopy(new Object[] {young(round), young(round)}, 0, array, 6, 2);
            for (int i = round; i < large.length; i += 4999) {
                large[i] = young(i);
            }
            Object[] clone = large.clone();
            large[round] = null;
            Gc.young();
            Gc.young();
            long sum = 0;
            for (int i = round; i < large.length; i += 4999) {
                sum += Integer.parseInt((String) clone[i]) + (clone[i] == large[i] ? 1 : 0);
            }
            show("old to young", global, old.plain, old.reflected, atomic, atomics, array, sum);
        }
    }

    static void largeArrays() {
        long[][] kept = new long[3][];
        int dirty = 0;
        long sum = 0;
        for (int i = 0; i < 60; i++) {
            long[] fresh = new long[1 + (i * 37_813) % 700_000];
            for (int at = fresh.length - 1; at >= 0; at -= 509) {
                dirty += fresh[at] == 0 ? 0 : 1;
                fresh[at] = i;
            }
            long[] evicted = kept[i % 3];
            sum += evicted == null ? 0 : evicted[evicted.length - 1];
            kept[i % 3] = fresh;
        }
        show("large arrays", dirty, sum);
    }

    public static void main(String[] args) throws Exception {
        headers();
        barriers();
        largeArrays();
    }
}
