import java.nio.ByteBuffer;

/** A small object in the heap owns a large block outside it. Prints 16777216. */
public class Direct {
    public static void main(String[] args) {
        ByteBuffer buffer = ByteBuffer.allocateDirect(16 << 20);
        System.out.println(buffer.capacity());
    }
}
