// Takes the place of WebRequest, so that a script's HTTP requests go to the model and open no socket.
using System;
using System.Collections;
using System.IO;

namespace Lab.Shadows;

[Shadows("Net.WebRequest")]
public class WebRequest
{
    string url;

    public object Proxy = "the system's";
    public string Method = "GET";
    public bool AllowAutoRedirect = true;
    public int Timeout = 100_000, ReadWriteTimeout = 300_000;
    public long ContentLength = -1;
    public readonly Hashtable Headers = new();

    public static WebRequest Create(string url) => new() { url = url };

    public WebResponse GetResponse() =>
        new((byte[])Machine.Call("web.request", new { url, method = Method, headers = Headers, usesProxy = Proxy != null }));
}

public class WebResponse(byte[] body)
{
    public Stream GetResponseStream() => new MemoryStream(body, false);
    public void Close() { }
}
