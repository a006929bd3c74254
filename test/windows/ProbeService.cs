// probe.exe FILE [ARG...] writes its arguments and its PROBE_* variables to FILE, with a NUL between them,
// and then runs as a service. If FILE ends in -stay.txt, its process outlives the service, as csi-proxy's does.
// It is C# 5, for the compiler that comes with Windows.
using System;
using System.IO;
using System.Linq;
using System.ServiceProcess;

public class ProbeService : ServiceBase
{
    public static void Main(string[] args)
    {
        var variables = Environment.GetEnvironmentVariables().Keys.Cast<string>()
            .Where(name => name.StartsWith("PROBE_", StringComparison.Ordinal))
            .OrderBy(name => name, StringComparer.Ordinal)
            .Select(name => name + "=" + Environment.GetEnvironmentVariable(name));
        File.WriteAllText(args[0], string.Join("\0", args.Skip(1).Concat(variables)));
        // Windows ignores the name of a service that has a process to itself.
        Run(new ProbeService { ServiceName = "probe", AutoLog = false });
        if (args[0].EndsWith("-stay.txt", StringComparison.Ordinal)) System.Threading.Thread.Sleep(600000);
    }
}
