import java.util.Arrays;
import java.util.stream.LongStream;

/** Repeats an operation, first to warm up and then to measure. The figures go to standard error. */
final class Loop {
    interface Operation {
        void run() throws Exception;
    }

    /** The first two arguments are the seconds to warm up for and to measure for. */
    static void measure(String[] args, Operation operation) throws Exception {
        repeat(args[0], operation);
        long[] nanos = repeat(args[1], operation);
        Arrays.sort(nanos);
        double perSecond = nanos.length * 1e9 / Arrays.stream(nanos).sum();
        System.err.println(perSecond + " " + nanos[(int) Math.ceil(nanos.length * 0.99) - 1] / 1e6);
    }

    private static long[] repeat(String seconds, Operation operation) throws Exception {
        LongStream.Builder nanos = LongStream.builder();
        long last = System.nanoTime();
        long end = last + Long.parseLong(seconds) * 1_000_000_000;
        while (last < end) {
            operation.run();
            long now = System.nanoTime();
            nanos.add(now - last);
            last = now;
        }
        return nanos.build().toArray();
    }
}
