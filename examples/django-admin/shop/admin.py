from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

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
    actions = ["retire"]

    @admin.action(description="Retire selected products")
    def retire(self, request: HttpRequest, products: QuerySet) -> None:
        self.message_user(request, f"{products.update(status='retired')} products retired.")
