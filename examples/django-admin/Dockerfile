# The shop as an image, for the Helm chart's `application`. Build it from this folder: docker build -t shop .
FROM python:3.13-slim-trixie
RUN pip install --no-cache-dir --quiet 'django==5.2.*' 'psycopg[binary]==3.*'
COPY . /shop
WORKDIR /shop
USER 10001
# Each copy has a host name of its own, and only the cluster reaches it.
ENV SHOP_ALLOWED_HOST=*
CMD ["sh", "-c", "exec python manage.py runserver --noreload 0.0.0.0:$PARAPHE_SLOT_PORT"]
