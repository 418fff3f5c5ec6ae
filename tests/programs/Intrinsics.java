// skip: xcomp
import static support.Out.show;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Random;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/** Library methods that the VM implements itself: digests, checksums and big products. */
public class Intrinsics {
    public static void main(String[] args) throws Exception {
        Random random = new Random(7);
        byte[] data = new byte[1000];
        random.nextBytes(data);
        int[] lengths = {0, 1, 63, 64, 65, 128, 129, 900};

        for (String algorithm : new String[] {"SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512"}) {
            MessageDigest digest = MessageDigest.getInstance(algorithm);
            for (int length : lengths) {
                digest.update(data, length % 7, length);
            }
            show(algorithm, HexFormat.of().formatHex(digest.digest()));
        }

        ByteBuffer direct = ByteBuffer.allocateDirect(data.length).put(data);
        for (Checksum checksum : new Checksum[] {new CRC32(), new CRC32C()}) {
            for (int length : lengths) {
                checksum.update(data, length % 7, length);
                checksum.update(length);
                checksum.update(direct.slice(3, length + 5).position(5));
                show(checksum.getClass().getSimpleName(), length, checksum.getValue());
            }
        }

        for (int bits : new int[] {33, 64, 65, 96, 127, 640, 672, 1024, 2047}) {
            BigInteger ones = BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
            BigInteger x = new BigInteger(bits, random);
            BigInteger y = new BigInteger(bits + 40, random);
            BigInteger odd = new BigInteger(bits, random).setBit(0);
            show("products", bits, x.multiply(y).hashCode(), x.pow(2).hashCode(), ones.multiply(ones).hashCode());
            show("powers", x.modPow(y, odd).hashCode(), y.modPow(x, ones).hashCode());
        }
    }
}
