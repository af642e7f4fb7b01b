import csv

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from shop.models import Product, Stock, Supplier


class StockInline(admin.TabularInline):
    model = Stock
    extra = 0


@admin.register(Supplier)
class SupplierAdmin(admin.ModelAdmin):
    list_display = ["name", "email"]
    search_fields = ["name"]


@admin.register(Product)
class ProductAdmin(admin.ModelAdmin):
    list_display = ["sku", "name", "supplier", "price", "status"]
    list_editable = ["status"]
    list_filter = ["status", "supplier"]
    search_fields = ["sku", "name"]
    autocomplete_fields = ["supplier"]
    inlines = [StockInline]
    actions = ["retire", "export"]

    @admin.action(description="Retire selected products")
    def retire(self, request: HttpRequest, products: QuerySet) -> None:
        self.message_user(request, f"{products.update(status='retired')} products retired.")

    @admin.action(description="Export selected products as CSV")
    def export(self, request: HttpRequest, products: QuerySet) -> HttpResponse:
        reply = HttpResponse(
            content_type="text/csv", headers={"Content-Disposition": 'attachment; filename="products.csv"'}
        )
        rows = products.values_list("sku", "name", "supplier__name", "price", "status")
        csv.writer(reply).writerows([("SKU", "Name", "Supplier", "Price", "Status"), *rows])
        return reply
