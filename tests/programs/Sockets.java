import static support.Out.fails;
import static support.Out.show;

import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import support.Threads;

/** TCP, UDP and selectors between sockets that this program opens on the loopback interface. */
public class Sockets {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    static void streams() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, LOOPBACK)) {
            Thread echo = Threads.start("echo", () -> {
                try (Socket peer = server.accept()) {
                    peer.getOutputStream().write(peer.getInputStream().readAllBytes());
                }
            });
            try (Socket client = new Socket(LOOPBACK, server.getLocalPort())) {
                client.setSoTimeout(5);
                fails("silence", () -> client.getInputStream().read());
                client.setSoTimeout(0);
                client.getOutputStream().write(new byte[100_000]);
                client.shutdownOutput();
                show("echoed", client.getInputStream().readAllBytes().length);
            }
            echo.join();
            fails("port in use", () -> new ServerSocket(server.getLocalPort(), 1, LOOPBACK).close());
        }
    }

    static void datagrams() throws Exception {
        try (DatagramSocket socket = new DatagramSocket(0, LOOPBACK)) {
            socket.send(new DatagramPacket(new byte[] {1, 2, 3}, 3, socket.getLocalSocketAddress()));
            DatagramPacket packet = new DatagramPacket(new byte[4], 4);
            socket.receive(packet);
            show("datagram", packet.getData(), packet.getLength());
        }
    }

    static void channels() throws Exception {
        try (var selector = Selector.open();
                var server = ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0));
                var client = SocketChannel.open(server.getLocalAddress());
                var peer = server.accept()) {
            peer.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            show("idle", selector.selectNow(), selector.wakeup().select());
            client.write(ByteBuffer.wrap(new byte[] {9}));
            show("readable", selector.select(), peer.read(ByteBuffer.allocateDirect(4)));
        }

        // The interrupt reaches the blocked read as a signal.
        Pipe pipe = Pipe.open();
        Thread reader = Threads.start("reader",
                () -> fails("interrupted", () -> pipe.source().read(ByteBuffer.allocate(1))));
        reader.join(50);
        reader.interrupt();
        reader.join();
        pipe.sink().close();
    }

    public static void main(String[] args) throws Exception {
        streams();
        datagrams();
        channels();
    }
}
