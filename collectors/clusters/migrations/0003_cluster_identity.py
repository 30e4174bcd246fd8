from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0002_heartbeat_and_incomplete_reads"),
    ]

    operations = [
        migrations.AddField(
            model_name="cluster",
            name="emulated_version",
            field=models.CharField(default="", editable=False, max_length=100),
        ),
        migrations.AddField(
            model_name="cluster",
            name="event_ttl_minutes",
            field=models.PositiveSmallIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="cluster",
            name="kube_system_uid",
            field=models.CharField(default="", editable=False, max_length=100),
        ),
        migrations.AddField(
            model_name="cluster",
            name="openshift_id",
            field=models.CharField(default="", editable=False, max_length=100),
        ),
    ]
