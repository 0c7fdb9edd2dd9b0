import java.io.IOException;
import java.net.InetSocketAddress;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.AbstractHandler;

/** Jetty under load, for the JDK that Tomcat no longer runs on. Usage: JettyLoad SECONDS. */
public class JettyLoad {
    public static void main(String[] args) throws Exception {
        Server server = new Server(new InetSocketAddress(WebLoad.HOST, 0));
        server.setHandler(new AbstractHandler() {
            @Override
            public void handle(String path, Request base, HttpServletRequest request, HttpServletResponse response)
                throws IOException {
                WebLoad.writePage(response.getWriter(), request.getParameter("rows"));
                base.setHandled(true);
            }
        });
        server.start();
        WebLoad.run(server.getURI().getPort(), args[0]);
    }
}
