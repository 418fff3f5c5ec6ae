import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.*;
import io.netty.channel.epoll.*;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.*;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

public class Echo extends SimpleChannelInboundHandler<FullHttpRequest> {
    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
        var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, request.content().retain());
        HttpUtil.setContentLength(response, response.content().readableBytes());
        context.writeAndFlush(response);
    }

    static void serve(IoHandlerFactory transport, Class<? extends ServerChannel> kind) throws Exception {
        var loops = new MultiThreadIoEventLoopGroup(2, transport);
        try {
            var server = new ServerBootstrap().group(loops).channel(kind).childHandler(new ChannelInitializer<Channel>() {
                @Override
                protected void initChannel(Channel channel) {
                    channel.pipeline().addLast(new HttpServerCodec(), new HttpObjectAggregator(1 << 20), new Echo());
                }
            }).bind("127.0.0.1", 0).sync().channel();
            var address = URI.create("http://127.0.0.1:" + ((InetSocketAddress) server.localAddress()).getPort());
            var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
            int digest = 0;
            for (int i = 0; i < 1000; i++) {
                var request = HttpRequest.newBuilder(address).POST(HttpRequest.BodyPublishers.ofString(("#" + i).repeat(i)));
                digest = 31 * digest + client.send(request.build(), HttpResponse.BodyHandlers.ofString()).body().hashCode();
            }
            System.out.println(kind.getSimpleName() + " " + digest);
        } finally {
            loops.shutdownGracefully(0, 10, java.util.concurrent.TimeUnit.SECONDS).sync();
        }
    }

    public static void main(String[] args) throws Exception {
        serve(NioIoHandler.newFactory(), NioServerSocketChannel.class);
        serve(EpollIoHandler.newFactory(), EpollServerSocketChannel.class);
    }
}
