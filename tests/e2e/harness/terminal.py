"""A shell on a real terminal, in a tmux server of the test's own."""
import subprocess

from harness.process import wait_until


class Terminal:
    def __init__(self, sandbox, columns=80, rows=24):
        self.socket = sandbox.tmp / "tmux.sock"
        server = sandbox.start(
            ["tmux", "-f", "/dev/null", "-S", self.socket, "-u", "-D"])
        server.wait_for(self.socket.exists, "tmux's socket")
        self.tmux("set", "-g", "status", "off", ";",
                  "set", "-g", "escape-time", "0", ";",
                  "new-session", "-d", "-x", columns, "-y", rows,
                  "-c", sandbox.directory, "env", "PS1=ready>",
                  f"PATH={sandbox.env['PATH']}", "bash", "--norc")
        self.await_text("ready>")

    def tmux(self, *arguments):
        return subprocess.run(
            ["tmux", "-u", "-S", self.socket, *map(str, arguments)],
            check=True, capture_output=True, encoding="utf-8").stdout

    def screen(self, escapes=False):
        return self.tmux("capture-pane", "-p", *["-e"] * escapes)

    def tell(self, name):
        """The value of one of tmux's format variables."""
        return self.tmux("display", "-p", f"#{{{name}}}").strip()

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def enter(self, command):
        self.tmux("send-keys", "-l", command)
        self.press("Enter")

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def await_text(self, *texts, absent="\0"):
        """Returns the screen once it shows all of texts."""
        def look():
            screen = self.screen()
            return (all(text in screen for text in texts)
                    and absent not in screen and screen)
        try:
            return wait_until(look, repr(texts), timeout=20)
        except AssertionError as error:
            raise AssertionError(f"{error}:\n{self.screen()}") from None
