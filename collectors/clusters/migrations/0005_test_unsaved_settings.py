import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0004_scheduling_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="connectiontest",
            name="draft",
            field=models.JSONField(null=True),
        ),
        migrations.AlterField(
            model_name="connectiontest",
            name="cluster",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="connection_test",
                to="clusters.cluster",
            ),
        ),
    ]
