// Not deferred, so that a dark page never flashes white. The admin uses the same key.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "auto";
