// C++ and Qt: smart pointers own the handles, and a QSocketNotifier delivers the end of a job.
//
//     c++ -std=c++17 -fPIC qt_loop.cpp -o qt_loop $(pkg-config --cflags --libs gpucompute Qt6Core)
#include <QCoreApplication>
#include <QSocketNotifier>
#include <algorithm>
#include <cstdio>
#include <gpucompute.h>
#include <memory>
#include <stdexcept>

namespace {

struct Free {
    void operator()(gpc_client *client) const { gpc_disconnect(client); }
    void operator()(gpc_image *image) const { gpc_image_free(image); }
    void operator()(gpc_job *job) const { gpc_job_free(job); }
};
template <typename Handle> using Owned = std::unique_ptr<Handle, Free>;

void check(gpc_client *client, int result)
{
    if (result < 0)
        throw std::runtime_error(gpc_error(client));
}

// For the calls whose last argument takes a new handle.
template <typename Handle, typename Call, typename... Arguments>
Owned<Handle> make(Call call, gpc_client *client, Arguments... arguments)
{
    Handle *handle = nullptr;
    check(client, call(client, arguments..., &handle));
    return Owned<Handle>(handle);
}

void blendWithBrighterSelf(gpc_client *client)
{
    constexpr int edge = 512;
    auto in = make<gpc_image>(gpc_image_new, client, edge, edge, GPC_RGB_F32);
    auto out = make<gpc_image>(gpc_image_new, client, edge, edge, GPC_RGB_F32);
    std::fill_n(static_cast<float *>(gpc_image_data(in.get())), edge * edge * 3, 0.25F);

    auto job = make<gpc_job>(gpc_job_new, client);
    check(client, gpc_job_add(job.get(), "exposure", "ev=1"));
    check(client, gpc_job_add(job.get(), "blendop", "opacity=0.5"));
    check(client, gpc_job_link(job.get(), 2, "with", 0));

    QSocketNotifier notifier(gpc_fd(client), QSocketNotifier::Read);
    QObject::connect(&notifier, &QSocketNotifier::activated, [client] { gpc_dispatch(client); });

    // No exception may leave a callback.
    auto onDone = [](gpc_job *, int result, void *) noexcept { QCoreApplication::exit(result); };
    check(client, gpc_job_submit(job.get(), in.get(), out.get(), onDone, nullptr));
    check(client, QCoreApplication::exec());
    std::printf("0.25 became %g\n", *static_cast<float *>(gpc_image_data(out.get())));
}

} // namespace

int main(int argc, char **argv)
try {
    QCoreApplication application(argc, argv);
    gpc_client *connected = nullptr;
    int result = gpc_connect(&connected);
    Owned<gpc_client> client(connected);
    check(client.get(), result);
    blendWithBrighterSelf(client.get());
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
