// The .NET types and members that scripts may use. Add one only after finding it in Microsoft's reference
// for .NET Framework 4.7. `Move/2` is a call with two arguments: later versions often add a longer overload.

/** Each type, without `System.`, and its static members. */
export const types: Record<string, string> = {
  array: 'new/1',
  BitConverter: 'ToString/1',
  bool: '',
  byte: '',
  char: '',
  'Collections.Generic.List': 'new/0',
  'ComponentModel.Win32Exception': 'new/1',
  Console: 'Error Out OutputEncoding',
  Convert: 'FromBase64String/1 ToBase64String/1 ToBase64String/3',
  DateTime: 'Now UtcNow',
  DateTimeOffset: 'new/1',
  'Diagnostics.Process': 'Start/1',
  'Diagnostics.ProcessStartInfo': 'new/2',
  'Diagnostics.Stopwatch': 'new/0 StartNew/0',
  Environment: 'SetEnvironmentVariable/2',
  Exception: 'new/1',
  guid: 'NewGuid/0',
  hashtable: 'new/1',
  int: '',
  'IO.BinaryReader': 'new/1',
  'IO.Compression.CompressionMode': 'Decompress',
  'IO.Compression.GZipStream': 'new/2',
  'IO.Directory': `CreateDirectory/1 CreateDirectory/2 Delete/1 Delete/2 Exists/1 GetAccessControl/1
    GetFileSystemEntries/2 SetAccessControl/2`,
  'IO.DriveInfo': 'new/1',
  'IO.File': `Delete/1 Exists/1 GetAccessControl/1 GetAttributes/1 Move/2 Open/4 ReadAllBytes/1
    ReadAllLines/1 ReadAllText/1 Replace/3 SetAccessControl/2 SetAttributes/2 WriteAllBytes/2
    WriteAllLines/2 WriteAllText/2 WriteAllText/3`,
  'IO.FileAttributes': 'ReadOnly ReparsePoint',
  'IO.FileNotFoundException': '',
  'IO.InvalidDataException': '',
  'IO.IOException': '',
  'IO.MemoryStream': 'new/0 new/1',
  'IO.Path': 'Combine/2 Combine/3 GetDirectoryName/1 GetFileName/1',
  'IO.Stream': '',
  long: '',
  'Management.Automation.CommandNotFoundException': '',
  'Management.Automation.ErrorRecord': '',
  Math: 'Max/2 Min/2',
  'Microsoft.PowerShell.Commands.JsonObject': 'ConvertFromJson/2',
  'Microsoft.VisualBasic.FileIO.FileSystem': 'MoveFile/3',
  'Microsoft.Win32.Registry': 'LocalMachine',
  'Microsoft.Win32.RegistryKeyPermissionCheck': 'ReadWriteSubTree',
  'Microsoft.Win32.RegistryOptions': 'Volatile',
  'Net.Dns': 'GetHostAddressesAsync/1',
  'Net.HttpWebRequest': 'CreateHttp/1',
  'Net.NetworkCredential': 'new/2',
  'Net.Security.RemoteCertificateValidationCallback': '',
  'Net.Security.SslStream': 'new/3',
  'Net.SecurityProtocolType': 'Tls12',
  'Net.ServicePointManager': 'SecurityProtocol',
  'Net.Sockets.SocketError': 'TimedOut',
  'Net.Sockets.SocketException': 'new/1',
  'Net.Sockets.TcpClient': 'new/1',
  'Net.WebException': '',
  'Net.WebProxy': 'new/1',
  'Net.WebRequest': 'Create/1',
  NullString: 'Value',
  object: '',
  ordered: '',
  pscustomobject: '',
  ref: '',
  regex: 'Escape/1 Match/2 Matches/2',
  scriptblock: 'Create/1',
  'Security.AccessControl.DirectorySecurity': 'new/0',
  'Security.AccessControl.FileSecurity': 'new/0',
  'Security.Authentication.SslProtocols': 'Tls12',
  'Security.Cryptography.RandomNumberGenerator': 'Create/0',
  'Security.Cryptography.SHA256': 'Create/0',
  'Security.Cryptography.SHA256CryptoServiceProvider': 'new/0',
  'Security.Principal.NTAccount': 'new/1',
  'Security.Principal.SecurityIdentifier': '',
  'Security.Principal.WindowsBuiltInRole': 'Administrator',
  'Security.Principal.WindowsIdentity': 'GetCurrent/0',
  'Security.Principal.WindowsPrincipal': 'new/1',
  'Security.SecureString': 'new/0',
  string: '',
  StringComparison: 'Ordinal',
  StringComparer: 'OrdinalIgnoreCase',
  switch: '',
  'Text.Encoding': 'ASCII UTF8',
  'Text.UTF8Encoding': 'new/1',
  'Threading.Thread': 'Sleep/1',
  TimeSpan: 'FromMinutes/1',
  type: '',
  Uri: 'TryCreate/3',
  void: '',
};

/** A parser cannot know an object's type, so these go by name and number of arguments alone. */
export const instanceMethods = `
  Add/1 AppendChar/1 AuthenticateAsClient/4 Close/0 ComputeHash/1 ConnectAsync/2 Contains/1 ContainsKey/1 CopyTo/1
  CopyTo/2 CopyToAsync/1 CreateSubKey/3 Dispose/0 EndsWith/1 Equals/1 Flush/0 Flush/1 GetBaseException/0 GetBuffer/0
  GetBytes/1 GetRawCertData/0 GetSecurityDescriptorSddlForm/1 GetStream/0 GetString/1 GetType/0
  GetUnresolvedProviderPathFromPSPath/1 GetValue/1 GetValue/3 HNSCall/4 IsInRole/1 Kill/0 LastIndexOf/1 Read/3
  DeleteValue/1 LastIndexOf/2 OpenSubKey/1 OpenSubKey/2
  ReadByte/0 ReadBytes/1 ReadToEndAsync/0 Replace/2 SetLength/1 SetSecurityDescriptorSddlForm/2 SetValue/2
  Split/1 Start/0 StartsWith/2 Stop/0 Substring/2 ToArray/0 ToLowerInvariant/0 ToString/0 ToString/1
  ToUniversalTime/0 ToUnixTimeMilliseconds/0 TransformBlock/5 TransformFinalBlock/3 Translate/1 TrimEnd/1
  ToUpperInvariant/0 Trim/1 Wait/1 WaitForExit/1 Write/3 WriteLine/1
  Insert/2 Substring/1 Add/2 GetResponse/0 GetResponseStream/0 Abort/0 AddRange/1
`;
