"""What the fork server imports, once, so that each worker begins with it."""

import gc
import signal
import sys
from importlib import import_module

# None of the objects that importing makes is garbage, and sweeping them would take half the time.
gc.set_threshold(200_000)
import_module("mass.experiments.checker")
gc.freeze()

# The server is started with Ctrl-C blocked. Any that came meanwhile is dropped.
if sys.platform == "linux" and signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, []):
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    signal.signal(signal.SIGINT, handler)
