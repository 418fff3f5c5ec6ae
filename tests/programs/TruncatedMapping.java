// skip: xcomp
import static support.Out.show;

import java.io.File;
import java.io.RandomAccessFile;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import support.Hot;

/** Touching a mapping whose file has shrunk throws, at some later point, and the program goes on. */
public class TruncatedMapping {
    static void faults(String label, Runnable access) {
        try {
            access.run();
            for (int i = 0; i < 1000; i++) {
                Thread.sleep(1);
                System.gc();
            }
            show(label, "nothing thrown");
        } catch (InternalError | InterruptedException e) {
            show(label, e.getClass());
        }
    }

    public static void main(String[] args) throws Exception {
        File path = new File("mapped");
        try (RandomAccessFile file = new RandomAccessFile(path, "rw")) {
            MappedByteBuffer buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            Runnable increment = () -> buffer.putInt(40_000, buffer.getInt(40_000) + 1);
            Hot.run("warm", i -> {
                increment.run();
                return buffer.getInt(40_000);
            });
            file.setLength(100);
            faults("hot access", increment);
            faults("cold access", () -> buffer.putLong(50_000, 1));
            faults("bulk copy", () -> buffer.get(20_000, new byte[3000]));
            show("what remains", buffer.put(5, (byte) 7).get(5));
        }
        show("deleted", path.delete());
    }
}
