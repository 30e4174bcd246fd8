"""These are the routes about kubelets, by their paths under /api/v1/."""

from dashboard.kubelet.api import findings, pools

ROUTERS = {"kubelet": findings.router, "pools": pools.router}
