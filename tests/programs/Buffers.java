import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static support.Out.fails;
import static support.Out.show;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Files;
import java.nio.file.Path;

/** Heap, direct and mapped buffers behave alike, in both byte orders and at odd offsets. */
public class Buffers {
    static void exercise(String label, ByteBuffer buffer) {
        show(label, buffer.isDirect(), buffer.getLong(100));
        for (ByteOrder order : new ByteOrder[] {ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN}) {
            buffer.clear().order(order);
            buffer.put((byte) -1).putShort((short) -2).putChar('c').putInt(3);
            buffer.putLong(-4L << 33).putFloat(5).putDouble(6);
            buffer.flip();
            show("  scalars", buffer.hashCode(), buffer.get(), buffer.getShort(), buffer.getChar(), buffer.getInt(),
                    buffer.getLong(), buffer.getFloat(), buffer.getDouble());
            fails("  underflow", buffer::get);

            buffer.clear().position(1).asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, 8});
            short[] shorts = new short[8];
            long[] longs = new long[4];
            buffer.asShortBuffer().get(shorts);
            buffer.asLongBuffer().get(longs);
            show("  bulk", shorts, longs);
        }
        long sum = 0;
        for (int i = 0; i < 10_000; i++) {
            int at = i * 7 % (buffer.capacity() - 8);
            sum += buffer.putInt(at, i).getLong(at);
        }
        System.gc();
        ByteBuffer copy = ByteBuffer.allocate(buffer.capacity()).put(buffer.clear()).put(4000, (byte) -9).flip();
        show("  hot", sum, buffer.clear().mismatch(copy), buffer.position(3).compact().getInt(0));
        fails("  index", () -> buffer.getInt(buffer.capacity() - 3));
    }

    public static void main(String[] args) throws Exception {
        exercise("heap", ByteBuffer.allocate(5000));
        exercise("direct", ByteBuffer.allocateDirect(5000));
        Path file = Path.of("mapped");
        try (FileChannel channel = FileChannel.open(file, CREATE, READ, WRITE)) {
            MappedByteBuffer mapped = channel.map(MapMode.READ_WRITE, 10, 5000);
            exercise("mapped", mapped);
            mapped.put(0, (byte) 77);
            mapped.force();
            channel.map(MapMode.PRIVATE, 10, 1).put((byte) 1);
            show("file", channel.size(), Files.readAllBytes(file)[10]);
            fails("read-only", () -> channel.map(MapMode.READ_ONLY, 0, 1).put((byte) 1));
        }
    }
}
