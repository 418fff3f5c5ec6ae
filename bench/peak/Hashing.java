import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.CRC32;

/** Hashing: two hash functions written in Java, and the library's SHA-256 and CRC-32. */
public class Hashing {
    static long bytewise(byte[] data) {
        long hash = 0xCBF29CE484222325L;
        for (byte b : data) {
            hash = (hash ^ (b & 0xFF)) * 0x100000001B3L;
        }
        return hash;
    }

    static long wordwise(byte[] data) {
        ByteBuffer words = ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN);
        long hash = data.length;
        while (words.remaining() >= Long.BYTES) {
            hash = Long.rotateLeft(hash ^ words.getLong() * 0x9E3779B97F4A7C15L, 27) * 5 + 1;
        }
        return hash;
    }

    public static void main(String[] args) throws NoSuchAlgorithmException {
        byte[] data = new byte[16_384];
        new Random(1).nextBytes(data);
        MessageDigest sha = MessageDigest.getInstance("SHA-256");
        long total = 0;
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            CRC32 crc = new CRC32();
            crc.update(data);
            total += bytewise(data) + wordwise(data) + crc.getValue() + Arrays.hashCode(sha.digest(data));
            data[round % data.length] = (byte) total;
        }
        System.out.println(total);
    }
}
