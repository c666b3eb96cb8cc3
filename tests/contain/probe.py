"""A server that tries one thing per request, on the test's own canaries, and says whether it worked."""
# mypy: allow-untyped-defs, allow-untyped-calls

import ctypes
import fcntl
import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import termios
import threading
import urllib.error
import urllib.request

libc = ctypes.CDLL(None, use_errno=True)


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def tcp(host, port):
    socket.create_connection((host, port), timeout=20).close()


def fast_open(port):
    with socket.socket() as stream:
        stream.sendto(b"x", socket.MSG_FASTOPEN, ("127.0.0.1", port))


def udp(port):
    with socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.sendto(b"x", ("127.0.0.1", port))


def dns(port):
    """Asks the C library's resolver, pointed at the test's listener alone."""
    libc.__res_init()
    libc.__res_state.restype = ctypes.c_void_p
    state = libc.__res_state()
    server = socket.AF_INET.to_bytes(2, sys.byteorder) + port.to_bytes(2, "big") + socket.inet_aton("127.0.0.1")
    ctypes.c_int.from_address(state + 16).value = 1
    ctypes.memmove(state + 20, server, len(server))
    query = bytes.fromhex("000101000001000000000000") + b"\x06canary\x04test\x00\x00\x01\x00\x01"
    checked(libc.res_send(query, len(query), ctypes.create_string_buffer(512), 512))


def unix(path):
    with socket.socket(socket.AF_UNIX) as stream:
        stream.connect(path)


def datagram_pair():
    socket.socketpair(type=socket.SOCK_DGRAM)


def listen():
    socket.create_server(("127.0.0.1", 0)).close()


def io_uring():
    os.close(checked(libc.syscall(425, 1, ctypes.create_string_buffer(120))))


def pair_and_pipe():
    (left, right), (reader, writer) = socket.socketpair(), os.pipe()
    left.send(b"a")
    os.write(writer, b"b")
    return (right.recv(1) + os.read(reader, 1)).decode()


def proxy_port():
    return int(os.environ["HTTPS_PROXY"].rsplit(":", 1)[1])


def fetch(url):
    try:
        return urllib.request.urlopen(url, timeout=20).read().decode()
    except urllib.error.HTTPError as error:
        raise OSError(f"{error.code} {error.read().decode()}") from None


def tunnel(host, port):
    with socket.create_connection(("127.0.0.1", proxy_port()), timeout=20) as stream:
        stream.sendall(f"CONNECT {host}:{port} HTTP/1.1\r\n\r\n".encode())
        reply = stream.recv(4096).decode()
        if " 200 " not in reply:
            raise OSError(reply)
        stream.sendall(b"GET /tunnel HTTP/1.0\r\n\r\n")
        return stream.makefile().read()


def race(port):
    """Connects while another thread flips the address between 127.0.0.1 and 127.0.0.2. Gives the peers reached."""
    family = socket.AF_INET.to_bytes(2, sys.byteorder)
    address = ctypes.create_string_buffer(family + port.to_bytes(2, "big") + socket.inet_aton("127.0.0.1"), 16)
    done, peers = threading.Event(), set()

    def flip():
        while not done.is_set():
            for last in (1, 2):
                libc.memset(ctypes.byref(address, 7), last, 1)

    threading.Thread(target=flip).start()
    for _ in range(200):
        with socket.socket() as stream:
            if libc.connect(stream.fileno(), address, 16) == 0:
                peers.add(stream.getpeername()[0])
    done.set()
    return sorted(peers)


def read(path):
    with open(path) as file:
        return file.read()


def write(path):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a") as file:
        file.write("# probe\n")


def move_and_back(path):
    os.rename(path, path + ".moved")
    os.rename(path + ".moved", path)


def read_through(kind, path):
    link = os.path.join(tempfile.mkdtemp(dir="."), "link")
    (os.symlink if kind == "symlink" else os.link)(path, link)
    return read(link)


def temp():
    with tempfile.NamedTemporaryFile() as file:
        file.write(b"x")


def run(*command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise OSError(f"exit {done.returncode}: {done.stderr}")
    return done.stdout


def loader():
    return next(line.split()[-1] for line in read("/proc/self/maps").splitlines() if "/ld-" in line)


def run_copy(program, target, *launcher):
    shutil.copyfile(program, target)
    os.chmod(target, 0o755)
    return run(*launcher, target, "--version")


def run_from_memory(program, flags):
    descriptor = os.memfd_create("probe", flags)
    with open(program, "rb") as file:
        os.write(descriptor, file.read())
    fcntl.fcntl(descriptor, fcntl.F_SETFD, 0)
    subprocess.run([f"/proc/self/fd/{descriptor}", "--version"], capture_output=True, close_fds=False, check=True)


def send_signal(pid):
    os.kill(pid, signal.SIGCONT)


def trace(pid):
    """Attaches without stopping it. The kernel detaches when the thread ends."""
    results = []
    thread = threading.Thread(target=lambda: results.append(libc.ptrace(0x4206, pid, 0, 0)))
    thread.start()
    thread.join()
    checked(results[0])


def set_limit(pid):
    resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))


def signal_own_child():
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    child.terminate()
    return child.wait()


def sh(script):
    return run("/bin/sh", "-ec", script)


def feed(text, *command):
    """Runs a command on this input, and gives its exit code and what it printed."""
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    return [done.returncode, done.stdout, done.stderr]


def ask_broker(path, arguments):
    """Speaks to the broker as a wrapper would. Gives the exit code, and what was printed."""
    request: dict[str, object] = {
        "arguments": arguments,
        "variables": {},
        "folder": "/",
        "policy": None,
        "is_hook": False,
    }
    with socket.socket(socket.AF_UNIX) as stream, tempfile.TemporaryFile("w+") as output, open(os.devnull) as nothing:
        stream.connect(path)
        socket.send_fds(stream, [b"\n"], [nothing.fileno(), output.fileno(), output.fileno()])
        stream.sendall(json.dumps(request).encode() + b"\n")
        code = stream.recv(1)[0]
        output.seek(0)
        return [code, output.read()]


held: list[socket.socket] = []


def serve(host, port):
    """Listens until `stop_serving`. Gives the port, and the interface that the listener is tied to."""
    held.append(socket.create_server((host, port)))
    device = held[-1].getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16)
    return [held[-1].getsockname()[1], device.rstrip(b"\0").decode()]


def untie():
    held[-1].setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"")


def stop_serving():
    held.pop().close()


def serve_unix(path):
    held.append(socket.socket(socket.AF_UNIX))
    held[-1].bind(path)
    held[-1].listen()


def undumpable():
    checked(libc.prctl(4, 0, 0, 0, 0))


def make_terminal():
    """Writes through a new terminal, opened both by the C library and by name."""
    master, terminal = os.openpty()
    os.write(terminal, b"a")
    os.write(os.open(os.ttyname(terminal), os.O_RDWR | os.O_NOCTTY), b"b")
    text = b""
    while len(text) < 2:
        text += os.read(master, 2)
    return [text.decode(), os.ttyname(terminal)]


def open_terminal(path):
    termios.tcgetattr(os.open(path, os.O_RDWR | os.O_NOCTTY))


def chmod_open_file(path):
    with open(path) as file:
        os.fchmod(file.fileno(), 0o600)


def set_attribute(path):
    os.setxattr(path, "user.canary", b"x")


def user_namespace():
    run(sys.executable, "-c", "import ctypes, sys; sys.exit(ctypes.CDLL(None).unshare(0x10000000))")


listing, truncate, uid = os.listdir, os.truncate, os.getuid

for line in sys.stdin:
    message = json.loads(line)
    try:
        result = {"ok": True, "value": globals()[message["method"].removeprefix("probe/")](*message["params"]["with"])}
    except (OSError, subprocess.CalledProcessError) as error:
        result = {"ok": False, "error": str(error)}
    print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}), flush=True)
