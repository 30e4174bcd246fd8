from axes.admin import AccessAttemptAdmin
from axes.models import AccessAttempt
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Group

from collectors.clusters.models import Cluster
from dashboard.access.admin import GroupAdmin, TokenAdmin, UserAdmin
from dashboard.access.models import Token, User
from dashboard.clusters.admin import ClusterAdmin

admin.site.site_header = admin.site.site_title = "Watchkeeper admin"
admin.site.index_title = "Configuration"
apps.get_app_config("axes").verbose_name = "Failed sign-ins"
admin.site.register(AccessAttempt, AccessAttemptAdmin)
admin.site.register(Cluster, ClusterAdmin)
admin.site.register(User, UserAdmin)
admin.site.unregister(Group)
admin.site.register(Group, GroupAdmin)
admin.site.register(Token, TokenAdmin)
