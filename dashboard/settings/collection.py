"""These settings say where Watchkeeper keeps its files, and how it collects and judges."""

from datetime import timedelta
from pathlib import Path

from collectors.policies import episodes
from dashboard.config import datafolder, environment
from dashboard.config.environment import env

DATA_DIR = datafolder.path()
ENCRYPTION_KEYS = environment.items("WATCHKEEPER_ENCRYPTION_KEYS")
ENCRYPTION_KEY_FILE = DATA_DIR / "encryption.key"
DECLARED_KUBECONFIG = env.str("WATCHKEEPER_KUBECONFIG", "")
SERVICE_ACCOUNT_DIR = Path("/var/run/secrets/kubernetes.io/serviceaccount")
POLL_SECONDS = env.int("WATCHKEEPER_POLL_SECONDS", 120)
MAX_EVENTS = env.int("WATCHKEEPER_MAX_EVENTS", 5_000_000)
LOOK_BACK = timedelta(days=env.float("WATCHKEEPER_LOOK_BACK_DAYS", 7))
MIN_COVERAGE = timedelta(hours=env.float("WATCHKEEPER_MIN_COVERAGE_HOURS", 20))
EPISODE_THRESHOLDS = episodes.thresholds_from(env.ENVIRON)

UPLOAD_DIR = Path(env.str("WATCHKEEPER_UPLOADS", "") or DATA_DIR / "uploads")

# A notification rule on events runs its query through this.
EVENT_EXPLORER = "dashboard.notifications.explorer.Explorer"
