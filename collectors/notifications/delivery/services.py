"""This lists the Apprise services that a rule may send to, and checks a destination's URL.

Apprise can also run programs, and write to this machine's desktop or log. Its later releases may
add more of that kind, so the list names what is allowed. No message here quotes a URL.
"""

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote

if TYPE_CHECKING:
    from apprise import NotifyBase

LONGEST_URL = 4000

# A service is allowed under all of its schemes, if one of them is listed.
_SCHEMES = {
    "chat": "slack workflows mmost rocket discord gchat tgram matrix zulip webex zoom cliq flock "
    "ryver twist nctalk synology lark feishu dingtalk wecombot line signal threema irc",
    "webhooks": "json form xml apprise ifttt sns amqp rsyslog",
    "mail": "mailto ses o365 sendgrid mailgun smtp2go sparkpost postmark brevo resend mailersend",
    "paging": "pagerduty opsgenie jira splunk pagertree signl4 spike ilert incidentio squadcast "
    "firehydrant betterstack goalert xmatters",
    "push": "ntfy gotify pover pbul psafer bark prowl onesignal ncloud",
    "text messages": "twilio vonage sinch plivo msgbird telnyx infobip clicksend whatsapp",
}
CHAT = frozenset(_SCHEMES["chat"].split())
ALLOWED = frozenset(" ".join(_SCHEMES.values()).split())
# With these parameters, a service would read or write a file on this machine.
_FILE_PARAMETER = re.compile(
    r"[?&;]\s*(template|pgp\w*|wkd|(key|cert|ca)_?file)\s*=", re.IGNORECASE
)


def service_of(url: str) -> str:
    """Return the name of the URL's service, or raise a ValueError that says what is wrong."""
    return str(load(url).service_name)


def load(url: str) -> "NotifyBase":
    # Apprise takes half a second to load its services, and most processes never need them.
    from apprise import Apprise, AppriseAsset

    if len(url) > LONGEST_URL or not url.isprintable() or re.search(r"\s", url):
        raise ValueError(f"Give one URL, with no spaces, of at most {LONGEST_URL:,} characters.")
    if not re.match(r"[A-Za-z0-9]+://", url):
        raise ValueError("Give an Apprise URL, such as slack://…, mailtos://… or jsons://….")
    if _FILE_PARAMETER.search(unquote(url)):
        raise ValueError("A parameter that names a file, such as template, isn't allowed.")
    scheme = url.partition(":")[0].lower()
    # Apprise also knows the webhooks of some services by their own addresses.
    is_native = scheme in ("http", "https")
    if not is_native and not _is_allowed(scheme):
        raise ValueError("This isn't one of the network services that Watchkeeper may send to.")
    asset = AppriseAsset(
        app_id="Watchkeeper",
        app_desc="Watchkeeper",
        image_url_mask="",
        image_url_logo="",
        # A redirect would turn the POST into a GET, whose success would hide a lost message.
        http_redirects=False,
        service_timeout=0,
    )
    service = Apprise.instantiate(url, asset=asset)
    if service and not ALLOWED.isdisjoint(schemes_of(service)):
        return service
    if is_native:
        raise ValueError(
            "For a plain webhook, write jsons:// for https://, or json:// for http://."
        )
    raise ValueError("Apprise can't use this URL. Compare it with Apprise's page on the service.")


def schemes_of(service: "NotifyBase | type[NotifyBase]") -> set[str]:
    from apprise import URLBase

    return set(URLBase.schemas(service))  # type: ignore[arg-type, no-untyped-call]


def _is_allowed(scheme: str) -> bool:
    from apprise.manager_plugins import NotificationManager

    services = NotificationManager()  # type: ignore[no-untyped-call]
    return scheme in services and not ALLOWED.isdisjoint(schemes_of(services[scheme]))
